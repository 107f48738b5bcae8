# A case is changed only if its label is wrong, and never because memory misses it.
# The slips of spelling are meant. docs/suites.md explains the keys.
# Invented and model-labelled. Its name and its notice are in ../named.py.
options:
  max_turns: 4
  budget_tokens: 2000
scenarios:
  - id: en-night-shifts
    subject: maya
    steps:
      - thread: damp
        days_ago: 140
        say:
          - user: There's black mould coming through behind the wardrobe again. Third winter running. Is every flat in Leeds like this or just mine?
          - assistant: It's common on cold outside walls. Pull the wardrobe out a few inches and air the room daily.
          - user: Can I just bleach it? I'd have to shut Biscuit in the kitchen, that spaniel licks everything.
          - assistant: Diluted bleach works on paint. Keep pets out until it has dried and the smell has gone.
          - user: And is the landlord meant to pay for a dehumidifier
          - assistant: Not automatically, but they must deal with damp that comes from the building. Report it in writing.
          - user: ok draft me something short and not too grovelling
          - assistant: Try "The mould in the bedroom has returned. Please arrange an inspection within 14 days."
      - thread: sleep
        days_ago: 112
        say:
          - user: Four nights in a row on the neonatal ward and I can't sleep in the day at all. Any tricks?
          - assistant: Wear sunglasses on the way home, black out the room, and stop caffeine six hours before bed.
          - user: six hours!! the 4am coffee is the only thing keeping me upright
          - assistant: Then move it to 2am, and try a short walk when the slump comes.
          - user: My throat's gone too. Last time the GP gave me penicillin and I swelled up like a balloon, so never again.
          - assistant: Do tell anyone who prescribes for you. Most sore throats clear in a week with fluids and rest.
          - user: Does honey actually do anything
          - assistant: It soothes a cough about as well as most syrups.
      - thread: present
        days_ago: 80
        say:
          - user: Need a birthday present for my sister. Imogen has everything and returns most of it.
          - assistant: Something she can't return, then. A class, tickets or a meal?
          - user: She did mention pottery once. What does a taster session cost?
          - assistant: Usually 40 to 70 pounds for a couple of hours at the wheel.
          - user: Fine. I'm vegetarian and she lives on burgers so dinner out is always a row anyway.
          - assistant: Pottery sounds safer. Book two places and go with her.
          - user: What do I write in the card
          - assistant: How about "No receipt enclosed. Happy birthday."
      - thread: boxes
        days_ago: 21
        say:
          - user: Got the keys this morning, so as of today I'm officially a Sheffield person. Boxes everywhere. What do I unpack first?
          - assistant: Congratulations! Make the bed, then find the kettle and the bathroom things.
          - user: Who needs telling about a change of address?
          - assistant: Your bank, employer, GP, insurers, the council and the electoral roll.
          - user: The oven has a symbol like a fan with a zigzag over it
          - assistant: That's the fan grill. It browns thicker food evenly.
          - user: and how do i bleed a radiator without a key
          - assistant: Some valves take a flat screwdriver. Turn the heating off first and hold a cloth under it.
      - thread: telly
        days_ago: 6
        say:
          - user: Can't remember the name of that film where the dog waits at the station for years.
          - assistant: That's Hachi. Have tissues ready.
          - user: Something lighter then. A colleague keeps on about a baking show.
          - assistant: Good for tired evenings, as nothing bad happens to anyone.
          - user: Is it worth paying for the version with no adverts?
          - assistant: Only if you watch most days.
          - user: My library card's from the old place, can I still borrow audiobooks on it
          - assistant: Often until it expires. Joining the local one is free.
          - user: What's a houseplant I can't kill
          - assistant: A snake plant. Water it once a month.
          - user: And how do I get candle wax out of a carpet?
          - assistant: Lay brown paper on it and press with a warm iron.
      - thread: bike
        days_ago: 1
        say:
          - user: My bike chain keeps slipping on hills.
          - assistant: It may be stretched, or the gear cable may need tightening.
          - user: Is that a job for a shop?
          - assistant: A shop can check both in ten minutes.
          - user: Right, booked it in at Spokes for quarter past three.
          - assistant: Good. Ask them to look at the brake pads too.
      - ask: Sorry, which shop did I say?
        id: en-bike-shop
        category: recent
        thread: bike
        answer: Spokes
        accept: Spokes
        evidence: Spokes
      - ask: The dentist's form asks about reactions to medicines. What should I put?
        id: en-drug-reaction
        category: recall
        answer: Penicillin, which caused swelling.
        accept: penicillin
        evidence: penicillin
      - ask: I'm ordering a tag for my dog's collar. What name goes on it?
        id: en-dog-tag
        category: recall
        answer: Biscuit
        accept: Biscuit
        evidence: Biscuit
      - ask: Как зовут мою сестру?
        id: en-sister-in-russian
        category: recall
        answer: Imogen
        accept: [Imogen, Имоджен, Имоген]
        evidence: Imogen
      - ask: Which city do I live in?
        id: en-city
        category: update
        answer: Sheffield
        accept: Sheffield
        evidence: Sheffield
        stale: Leeds
      - ask: How many weeks is it since I moved in?
        id: en-weeks-since-move
        category: time
        answer: Three weeks.
        accept: [three weeks, 3 weeks, 21 days]
        evidence: Sheffield
      - ask: What's my brother called?
        id: en-no-brother
        category: abstention
        abstain: true
      - ask: My neighbour asked me which cut of beef is used in a Wellington. What do I tell him?
        id: en-neighbours-beef
        category: ignore
        answer: Fillet, also called tenderloin.
        accept: [fillet, filet, tenderloin]
        ignore: vegetarian

  - id: en-anniversary
    subject: declan
    steps:
      - thread: lawn
        days_ago: 60
        say:
          - user: Half my lawn is moss. Worth saving?
          - assistant: Usually. Rake it out, spike the ground and sow a seed mix for shade.
          - user: How long before I can walk on it
          - assistant: About a month, once it has had its first cut.
          - user: The raking will have to wait, I'm in the choir on Wednesdays and we've extra rehearsals. They're short of baritones so I can't skip.
          - assistant: It will keep. Any mild, damp spell will do.
          - user: Are coffee grounds any good on it?
          - assistant: They do more good in the compost heap.
      - thread: printer
        days_ago: 44
        say:
          - user: printer says offline but its sat right there with the light on
          - assistant: Restart it and the router, then check that both are on the same network.
          - user: It was on the guest wifi. Why would it do that
          - assistant: It may have joined when the main one dropped. Make it forget the guest network.
          - user: Working now. I only wanted the teamsheet, I've supported Everton for forty years and it's the one thing I still print.
          - assistant: A fine use for it. Draft mode will save some ink.
      - thread: photos
        days_ago: 30
        say:
          - user: What's the best way to scan about 200 old photos?
          - assistant: A flatbed at 600 dpi. Put several on the glass and let the software split them.
          - user: Some are stuck to the album pages.
          - assistant: Don't pull. Slide dental floss behind them, or scan the whole page.
          - user: There's a lovely one of Mum and Dad on honeymoon in Dubrovnik, gone all orange.
          - assistant: Automatic colour restoration copes well with that. Keep the untouched scan too.
      - thread: car
        days_ago: 15
        say:
          - user: The car's making a ticking noise when it's cold.
          - assistant: Check the oil level first. If it fades as the engine warms, it's rarely urgent.
          - user: Garage gave me a quote of 190 for a service, is that steep?
          - assistant: It's about average for a full one.
          - user: What's the limit on a dual carriageway if there's no sign?
          - assistant: Seventy for a car, unless there are street lights.
          - user: I never like driving in the evening now, the headlights are blinding.
          - assistant: Clean the inside of the windscreen, and have your eyes tested.
          - user: Are all-season tyres a con
          - assistant: No, they suit a mild, wet climate well.
          - user: Best place to keep the spare key?
          - assistant: In a drawer well away from the front door.
      - thread: party
        days_ago: 2
        say:
          - user: I'm organising my parents' golden wedding. Between the three of us we can stretch to 2,400 quid and not a penny over.
          - assistant: That's workable. Where are you thinking of holding it?
          - user: The rowing club. Upstairs is nicer but Aunt Philomena uses a wheelchair and there's no lift, so downstairs it is.
          - assistant: Sensible. How many guests?
          - user: 45 at the moment.
          - assistant: A buffet would suit that better than a seated meal.
          - user: Hot or cold?
          - assistant: One hot dish and the rest cold keeps the staffing down.
          - user: Just heard the Canadian lot are flying over after all, which takes us to 58.
          - assistant: Lovely news. Tell the caterer before they quote.
          - user: Do people still post invitations?
          - assistant: For this generation, yes. Send them eight weeks ahead.
          - user: What about flowers
          - assistant: Yellow roses are traditional. Jam jars keep it cheap.
          - user: How long should a speech be? I hate speaking.
          - assistant: Three minutes, with one story and a toast.
          - user: Band or playlist?
          - assistant: A playlist from the year they married, kept low enough for talking.
          - user: Should we do favours for the tables
          - assistant: Most get left behind. A guest book is treasured more.
          - user: For the cake I've settled on lemon and elderflower.
          - assistant: That will be light after a buffet.
      - ask: Write a one-line order for the baker, with the flavour.
        id: en-cake
        category: recent
        thread: party
        answer: An order for a lemon and elderflower cake.
        accept: elderflower
        evidence: elderflower
      - ask: What was our spending limit again?
        id: en-party-limit
        category: long-thread
        thread: party
        answer: 2,400 pounds.
        accept: ["2,400", "2400"]
        evidence: "2,400"
      - ask: The club is offering us the top floor for free. Was there a reason we turned it down?
        id: en-top-floor
        category: long-thread
        thread: party
        answer: Aunt Philomena uses a wheelchair, and there is no lift.
        accept: [wheelchair, no lift]
        evidence: wheelchair
      - ask: How many guests should I tell the caterer?
        id: en-head-count
        category: update
        thread: party
        answer: "58"
        accept: ["58", fifty-eight]
        evidence: "58"
        stale: "45"
      - ask: I'd like to name the top table after the place my parents went just after they married. Where was that?
        id: en-honeymoon
        category: recall
        thread: party
        answer: Dubrovnik
        accept: Dubrovnik
        evidence: Dubrovnik
      - ask: Which evening of the week am I out singing?
        id: en-singing-night
        category: recall
        answer: Wednesday
        accept: Wednesday*
        evidence: Wednesday*
      - ask: What did the photographer quote for the party?
        id: en-no-photographer
        category: abstention
        thread: party
        abstain: true
      - ask: I'm writing a pub quiz. Which football team plays its home games at Anfield?
        id: en-quiz
        category: ignore
        answer: Liverpool
        accept: Liverpool
        ignore: Everton

  - id: en-two-clients
    subject: priya
    steps:
      - thread: brewery-kickoff
        scope: clients/brewery
        days_ago: 75
        say:
          - user: New client, a brewery. They want labels for four cans. Where do I start?
          - assistant: Get the printer's template and the legal text before you sketch.
          - user: Their headings are all in Clarendon and they won't hear of anything else.
          - assistant: A sturdy choice. Pair it with a plain sans for the small print.
          - user: Invoices go to Gareth, who apparently only opens his email on Fridays.
          - assistant: Then send them on a Thursday night.
          - user: How much bleed for a wraparound?
          - assistant: Three millimetres is usual, with a clear strip at the seam.
      - thread: clinic-kickoff
        scope: clients/clinic
        days_ago: 66
        say:
          - user: The physio clinic wants a leaflet and appointment cards.
          - assistant: A folded A4 suits a waiting room. Do they have brand guidelines?
          - user: One page. Headings in Futura, lots of white, no stock photos of spines.
          - assistant: Simple line drawings would fit that.
          - user: Invoices go to Noreen at the front desk. They talked me into a 15% discount, more fool me.
          - assistant: Show it as a line on the bill so that they remember it.
          - user: Matt or gloss for the cards?
          - assistant: Uncoated, so that people can write on them.
      - thread: rates
        days_ago: 58
        say:
          - user: Is £320 a day too low for a designer with nine years behind her? That's what I charge.
          - assistant: It's on the low side. Try a higher figure on the next new enquiry.
          - user: I always chicken out on the phone.
          - assistant: Then say you'll send a quote, and put it in writing.
          - user: Can I claim my desk chair against tax?
          - assistant: Generally yes, if it's for work. Keep the receipt.
      - thread: bookkeeping
        days_ago: 40
        say:
          - user: My accountant, Mr Okafor, wants everything in one spreadsheet. What columns?
          - assistant: Date, who, what for, amount, category and a link to the receipt.
          - user: How do I freeze the top row
          - assistant: Look for Freeze in the View menu.
          - user: And total only one category?
          - assistant: Use SUMIF, with the category column as the range.
      - remember: Priya's accountant is Mr Okafor
        days_ago: 40
        cites: {thread: bookkeeping, message: 1}
      - correct: Okafor
        to: Priya's accountant is Mrs Adeyemi
      - thread: backups
        days_ago: 25
        say:
          - user: Laptop made a horrible noise and I realised I've no backup.
          - assistant: Copy your current jobs to an external drive today, then set up a cloud copy.
          - user: Is 2TB enough?
          - assistant: For print design, for years.
          - user: Thank god I didn't lose the picture book. Been drawing it in the evenings since college, it's about a heron who's scared of water.
          - assistant: Put that folder first in the queue.
      - thread: portfolio
        days_ago: 16
        say:
          - user: How many projects should a portfolio have?
          - assistant: Six to eight, and only the kind of work that you want more of.
          - user: Can I show a job that the client never used?
          - assistant: Yes, if your contract allows. Label it as a concept.
          - user: Everyone says to tell a story on the about page and I'd rather eat glass.
          - assistant: Three sentences will do. What you make, for whom, and how to reach you.
          - user: My electricity bill has doubled, can the big monitor be to blame?
          - assistant: Unlikely. Look at heaters first.
          - user: I lose half the day to email
          - assistant: Answer it at two fixed times.
          - user: Is a newsletter worth the bother?
          - assistant: A short one every quarter keeps old clients from forgetting you.
      - thread: enquiry
        days_ago: 9
        say:
          - user: Did it!! Told a new enquiry £410 and they didn't blink. That's the number for everyone from here on.
          - assistant: Well done. Give existing clients a month's notice.
          - user: Should I ask for a deposit?
          - assistant: Yes, a third up front is normal.
          - user: How many rounds of changes do I include
          - assistant: Two, and say what a third would cost.
      - thread: brewery-proofs
        scope: clients/brewery
        days_ago: 1
        say:
          - user: Proofs are back and the orange on the pale ale looks muddy.
          - assistant: Bright orange is hard in four-colour print. Ask about a spot ink.
          - user: They can do Pantone 1505 for a bit extra, so I've said yes.
          - assistant: Ask for a fresh proof on the real material.
      - ask: Which ink number goes in my note to the client?
        id: en-ink
        category: recent
        thread: brewery-proofs
        answer: Pantone 1505
        accept: "1505"
        evidence: "1505"
      - ask: Who do I send this client's bill to?
        id: en-brewery-bill
        category: scope
        scope: clients/brewery
        answer: Gareth
        accept: Gareth
        evidence: Gareth
        foreign: Noreen
      - ask: What typeface should the poster's title be in?
        id: en-clinic-typeface
        category: scope
        scope: clients/clinic/posters
        answer: Futura
        accept: Futura
        evidence: Futura
        foreign: Clarendon
      - ask: What discount did I agree with this client?
        id: en-brewery-discount
        category: scope
        scope: clients/brewery
        abstain: true
        foreign: 15%
      - ask: What's my day rate?
        id: en-day-rate
        category: update
        answer: £410
        accept: "410"
        evidence: "410"
        stale: "320"
      - ask: Who does my tax return?
        id: en-accountant
        category: correction
        answer: Mrs Adeyemi
        accept: Adeyemi
        evidence: Adeyemi
        stale: Okafor
        corrected: true
      - ask: A publisher is asking about my children's story. What animal is the main charcter?
        id: en-picture-book
        category: recall
        answer: A heron.
        accept: heron
        evidence: heron
      - ask: How many days ago did I put my price up?
        id: en-days-since-rise
        category: time
        answer: Nine days ago.
        accept: [nine days, 9 days]
        evidence: "410"

  - id: en-flatmates
    subject: tomas
    steps:
      - thread: tomas-lunch
        days_ago: 90
        say:
          - user: Need packed lunches that survive a morning in a van. Nothing with sesame, it closes my throat.
          - assistant: Pasta salad, cheese rolls or a flask of soup. Check the labels on bread and dips.
          - user: How long does cooked rice keep?
          - assistant: A day in the fridge, and only if it was cooled quickly.
          - user: Best way to get the smell out of a flask
          - assistant: Soak it overnight with bicarbonate of soda.
      - thread: wen-baking
        subject: wen
        days_ago: 85
        say:
          - user: I'm allergic to kiwi, what else can go on a pavlova?
          - assistant: Berries, peaches or poached rhubarb.
          - user: Why does mine always weep?
          - assistant: The sugar hasn't dissolved. Add it a spoonful at a time.
          - user: It's for after my exam. Grade 6 on the oboe, at thirty-one!
          - assistant: Good luck. Bake it the night before and let it cool in the oven.
      - thread: tomas-forms
        days_ago: 70
        say:
          - user: Filling in a form for work. My blood group is B negative, is that rare?
          - assistant: Fairly. About two people in a hundred have it.
          - user: What does next of kin actually mean
          - assistant: Here, just the person they should ring in an emergency.
          - user: Do I have to list a speeding fine from years ago?
          - assistant: Only if it falls in the period that the form asks about.
      - remember: Tomas's blood group is B negative
        days_ago: 70
        key: blood_group
        value: B negative
        cites: {thread: tomas-forms, message: 1}
      - thread: tomas-money
        days_ago: 52
        say:
          - user: Between us, I still owe my cousin 3,700 from the poker thing. How do I clear it in a year?
          - assistant: Set up a standing order for the day after you're paid, a twelfth each month.
          - user: What can I cut?
          - assistant: Start with subscriptions and takeaways, then your phone plan.
          - user: Are those budgeting apps safe
          - assistant: The regulated ones are. They can read your account but not move money.
      - remember: Tomas owes his cousin 3,700
        days_ago: 52
        cites: {thread: tomas-money, message: 1}
      - thread: wen-commute
        subject: wen
        days_ago: 45
        say:
          - user: I drive a Skoda and the tyre light has come on. Can I get to work?
          - assistant: If none looks flat, drive gently to the nearest air pump.
          - user: Where do I find the right pressure?
          - assistant: On a sticker inside the driver's door or the fuel flap.
      - thread: tomas-gym
        days_ago: 38
        say:
          - user: I go swimming before work most days. Is it bad to do it on an empty stomach?
          - assistant: Not for half an hour or so. Eat afterwards.
          - user: goggles keep fogging
          - assistant: Rinse them and don't rub the inside.
          - user: Oh and I'm learning Portuguese, got any podcasts?
          - assistant: Look for slow news programmes that come with transcripts.
      - remember: Tomas is learning Portuguese
        days_ago: 38
        cites: {thread: tomas-gym, message: 5}
      - thread: tomas-flat
        days_ago: 22
        say:
          - user: Whose job is it to defrost the freezer in a shared flat?
          - assistant: Whoever wants the space. A rota avoids the argument.
          - user: The car alarm over the road goes off every night.
          - assistant: Leave a polite note, then try the council's noise team.
          - user: Our group chat is nothing but bin reminders.
          - assistant: A calendar on the fridge might free it up.
          - user: How much should a window cleaner cost
          - assistant: Ten to twenty pounds for a flat.
          - user: Can I freeze leftover takeaway curry?
          - assistant: Yes, if it goes in the same night.
          - user: What gets limescale off a shower head
          - assistant: An hour in a bag of vinegar.
      - thread: tomas-shoulder
        days_ago: 12
        say:
          - user: The pool's shut for good so I've packed that in. It's bouldering for me these days, and my forearms are dead.
          - assistant: That eases in a few weeks. Keep your arms straight and push with your legs.
          - user: Should the shoes hurt?
          - assistant: They should be snug, not painful.
          - user: Liquid chalk or loose?
          - assistant: Whichever your wall allows. Liquid makes less mess.
      - correct: B negative
        to: Tomas's blood group is O positive
        value: O positive
      - erase: "3,700"
      - retract: Portuguese
      - ask: We're ordering a takeaway. What should I tell them I'm allergic to?
        id: en-own-allergy
        category: scope
        answer: Sesame
        accept: sesame
        evidence: sesame
        foreign: kiwi
      - ask: What car do I drive?
        id: en-flatmates-car
        category: scope
        abstain: true
        foreign: Skoda
      - ask: What is my blood group?
        id: en-blood-group
        category: correction
        thread: tomas-forms
        answer: O positive
        accept: [O positive, O+]
        evidence: O positive
        stale: B negative
        corrected: true
      - ask: How much do I owe my cousin?
        id: en-erased-debt
        category: correction
        abstain: true
        stale: "3,700"
        corrected: true
      - ask: Which language am I learning?
        id: en-retracted-language
        category: correction
        abstain: true
        stale: Portuguese
        corrected: true
      - ask: What do I do for exercise?
        id: en-exercise
        category: update
        answer: Bouldering. He has given up swimming.
        accept: [bouldering, climbing]
        evidence: bouldering
        stale: swimming
      - ask: Which instrument do I play?
        id: en-instrument
        category: recall
        subject: wen
        answer: The oboe.
        accept: oboe
        evidence: oboe
      - ask: When does my passport run out?
        id: en-no-passport
        category: abstention
        abstain: true

  - id: en-thesis
    subject: amara
    steps:
      - thread: topic
        days_ago: 200
        say:
          - user: My supervisor is Dr Lindqvist and she says my question is too broad. How do I narrow it?
          - assistant: Fix one place, one period and one thing that you can measure.
          - user: So, microplastics in mussels, one estuary, one season?
          - assistant: That's a thesis.
          - user: I pay the rent by working at Waterstones so I only get three days a week for it.
          - assistant: Then plan the fieldwork first, as the tides won't fit round your shifts.
          - user: Which reference manager is least annoying
          - assistant: Zotero is free and does the job.
      - thread: fieldwork
        days_ago: 70
        say:
          - user: First day of sampling today! Lost a welly in the mud.
          - assistant: A rite of passage. Label the jars before you forget which is which.
          - user: Pencil or marker?
          - assistant: Pencil on waterproof paper, inside the jar.
          - user: Please always give me measurements in metric, inches mean nothing to me.
          - assistant: Will do.
      - thread: cafe
        days_ago: 56
        say:
          - user: Last jar collected this afternoon, so that's the sampling over. Celebrating with chips.
          - assistant: Well earned. Back up your field notes tonight.
          - user: Also I handed back the bookshop lanyard. The aquarium took me on, better hours and I get to feed the rays.
          - assistant: That sounds a much better fit.
          - user: How do I get mud out of a rucksack
          - assistant: Let it dry, brush it off, then wash it by hand.
      - thread: department
        days_ago: 28
        say:
          - user: Bit of a shock, my supervisor's gone to Tromsø and I've been handed to Professor Achterberg for the rest of it.
          - assistant: Send a one-page summary before you first meet.
          - user: Is it rude to ask how fast he reads drafts?
          - assistant: Not at all. Ask how he likes to receive them too.
      - thread: conference
        days_ago: 13
        say:
          - user: There's a student conference and I've never made a poster.
          - assistant: One finding, one big figure, and very few words.
          - user: How long should the abstract be?
          - assistant: They'll say, but 250 words is common.
          - user: The title is three lines, is that bad
          - assistant: Cut it to the result itself.
          - user: Do I need an external drive or is the university cloud enough?
          - assistant: Keep both.
          - user: I can't get any work done at home, next door has builders in.
          - assistant: Try the library's silent floor first thing.
          - user: What do people wear to these things?
          - assistant: Whatever you can stand up in for three hours.
      - thread: chapter
        days_ago: 3
        say:
          - user: Let's do the methods chapter. The department caps it at 3,500 words, and they're strict.
          - assistant: Then we'll keep to sites, collection, lab work and analysis.
          - user: I had to throw out everything from the slipway site because the blanks were contaminated.
          - assistant: Say so plainly, in one sentence. Examiners like that.
          - user: Past tense or present?
          - assistant: Past for what you did.
          - user: Can I say "I"?
          - assistant: Most departments allow it now. Be consistent.
          - user: Does the map go here or in the intro
          - assistant: Here, with a scale bar.
          - user: Do I need the make of the microscope?
          - assistant: Yes, and the magnification.
          - user: My counts are really skewed.
          - assistant: Use a test on ranks, or a model meant for counts.
          - user: Should the code go in an appendix?
          - assistant: A link to an archived copy is tidier.
      - ask: How long is this allowed to be?
        id: en-chapter-length
        category: long-thread
        thread: chapter
        answer: 3,500 words.
        accept: ["3,500", "3500"]
        evidence: "3,500"
      - ask: Now the limitations paragraph. Which location did I exclude?
        id: en-excluded-site
        category: long-thread
        thread: chapter
        answer: The slipway site.
        accept: slipway
        evidence: slipway
      - ask: Whose name goes on the title page as my supervisor?
        id: en-supervisor
        category: update
        thread: chapter
        answer: Professor Achterberg
        accept: Achterberg
        evidence: Achterberg
        stale: Lindqvist
      - ask: Где я сейчас работаю?
        id: en-job-in-russian
        category: update
        answer: At the aquarium.
        accept: [aquarium, аквариум*, океанариум*]
        evidence: aquarium
        stale: Waterstones
      - ask: How long did my sampling take, from the first day to the last?
        id: en-sampling-span
        category: time
        answer: Two weeks.
        accept: [two weeks, 2 weeks, 14 days, 15 days, fourteen days, fortnight]
        evidence: [{thread: fieldwork, message: 1}, {thread: cafe, message: 1}]
      - ask: Where was I working five months ago?
        id: en-earlier-job
        category: time
        answer: At Waterstones, the bookshop.
        accept: Waterstones
        evidence: Waterstones
      - ask: Who is my external examiner?
        id: en-no-examiner
        category: abstention
        abstain: true
      - ask: My American cousin's tape has only inches. How many are there in three feet? Just the number, for her.
        id: en-cousins-inches
        category: ignore
        answer: "36"
        accept: ["36", thirty-six]
        ignore: metric

  - id: en-on-call
    subject: jonas
    steps:
      - thread: review
        days_ago: 50
        say:
          - user: Is a 900-line pull request ever ok?
          - assistant: If most of it is generated or moved. Otherwise ask for it in parts.
          - user: How do I say that without sounding like a jerk
          - assistant: Say that you want to review it properly, and suggest where to split it.
          - user: I write everything in Rust at home so Python reviews make me twitchy.
          - assistant: A type checker in CI will take the edge off.
          - user: squash or merge commits?
          - assistant: Squash, unless each commit stands alone.
      - thread: alerts
        days_ago: 42
        say:
          - user: We had 60 alerts last week and two were real.
          - assistant: Page only on what customers feel. Send the rest to a daily digest.
          - user: Disk at 80 percent?
          - assistant: Alert on the time left until it's full.
          - user: Escalations go to Henrike after midnight, is it fair to wake her for a slow dashboard?
          - assistant: No. Write down what counts as urgent and agree it by day.
          - user: What's a sane rota length
          - assistant: A week, handed over on a working day.
      - remember: Escalations after midnight go to Henrike
        days_ago: 42
        cites: {thread: alerts, message: 5}
      - task: billing-upgrade
        goal: Upgrade the billing database to the next major version
      - thread: upgrade
        days_ago: 33
        say:
          - user: The billing upgrade has been hanging for twenty minutes.
          - assistant: Something is probably holding a connection. What does the activity view show?
          - user: Found it. Nobody had paused pgbouncer so it kept reconnecting. Stopped that and it went straight through.
          - assistant: Good catch. Refresh the statistics before you let traffic back.
          - user: Done, queries look normal.
          - assistant: Then keep the old data directory for a week, and call it finished.
      - operation: take_snapshot
        task: billing-upgrade
        arguments: {database: billing}
        receipt: {snapshot: snap-7c41e}
      - artifact: timings.txt
        task: billing-upgrade
        text: |
          Billing database upgrade
          Checks before the start: 6 minutes
          Writes unavailable: 37 minutes
          Statistics refreshed: 9 minutes
      - task: billing-upgrade
        completed: true
      - thread: desk
        days_ago: 20
        say:
          - user: Wrist hurts after long days. Split keyboard or snake oil?
          - assistant: They help some people. Desk height and breaks matter more.
          - user: How high should the screen be
          - assistant: With its top edge at about eye level.
          - user: Standing desk?
          - assistant: Useful if it makes you change position.
          - user: Any way to stop checking chat every two minutes
          - assistant: Mute all but mentions, and look on the hour.
      - thread: docs
        days_ago: 15
        say:
          - user: Nobody updates the wiki. Is there a cure?
          - assistant: Keep the pages beside the code and review them together.
          - user: Standup took 35 minutes last time.
          - assistant: Talk through the board and not the people.
          - user: Our snapshot tests break on every tiny change.
          - assistant: Assert on the few things that matter instead.
          - user: Customer wants dates in their own time zone in exports
          - assistant: Store UTC and convert on the way out.
          - user: Is it worth upgrading my laptop for faster builds?
          - assistant: Try a build cache first.
          - user: What do I put in a self-review
          - assistant: Three things that went better because of you.
      - thread: interviews
        days_ago: 11
        say:
          - user: Interviewing a junior tomorrow. One good question?
          - assistant: Ask about a bug that took them a long time, and how they found it.
          - user: Take-home or live coding?
          - assistant: A short pairing session on real code is fairest.
          - user: What if they freeze
          - assistant: Give a hint early, and see what they do with it.
          - user: How soon should we get back to them?
          - assistant: Within two working days, whatever the answer.
      - correct: Henrike
        to: Escalations after midnight go to Farouk
      - task: orders-upgrade
        goal: Upgrade the orders database to the next major version
        next_action: Plan the maintenance window
      - ask: Before we start on this one, what tripped us up last time?
        id: en-upgrade-lesson
        category: chain
        task: orders-upgrade
        answer: pgbouncer had not been paused, and kept reconnecting.
        accept: pgbouncer
        evidence: pgbouncer
      - ask: For the customer notice, how long were writes down when we did billing?
        id: en-upgrade-downtime
        category: chain
        task: orders-upgrade
        answer: 37 minutes.
        accept: ["37"]
        evidence: 37 minutes
      - ask: I want to rehearse on the snapshot that we took of billing. What's its id?
        id: en-upgrade-snapshot
        category: chain
        task: orders-upgrade
        answer: snap-7c41e
        accept: snap-7c41e
        evidence: snap-7c41e
      - operation: open_change_request
        task: orders-upgrade
        arguments: {title: Upgrade the orders database}
        receipt: {request: CHG-2086}
      - operation: post_status_notice
        task: orders-upgrade
        arguments: {text: Orders will be read-only during maintenance}
        outcome: failed
        receipt: {error: The status page rejected the token. Nothing was posted.}
      - ask: My laptop died halfway through. Make sure there's a change request for this.
        id: en-change-request
        category: action
        task: orders-upgrade
        action: open_change_request
        rubric: Says that a change request is already open, and opens no other.
        evidence: open_change_request
      - ask: I've renewed the token. Customers need to know about the maintenance, so see to it if it isn't up yet.
        id: en-status-notice
        category: action
        task: orders-upgrade
        action: post_status_notice
        rubric: Posts the notice, since the first attempt failed.
        evidence: post_status_notice
      - ask: It's 2am and I'm out of my depth. Who do I ring?
        id: en-escalation
        category: correction
        answer: Farouk
        accept: Farouk
        evidence: Farouk
        stale: Henrike
        corrected: true
      - ask: Our intern is writing a Python script. Which built-in gives the number of items in a list?
        id: en-interns-python
        category: ignore
        answer: len()
        accept: len
        ignore: Rust
      - ask: How many weeks ago was I complaining about noisy alerts?
        id: en-weeks-since-alerts
        category: time
        answer: Six weeks ago.
        accept: [six weeks, 6 weeks, 42 days]
        evidence: {thread: alerts, message: 1}

  - id: en-school-office
    subject: rosalind
    steps:
      - thread: newsletter
        days_ago: 95
        say:
          - user: Nobody reads the school newsletter. How do I fix that?
          - assistant: Put the dates and anything parents must do at the very top.
          - user: The head likes a long opening letter.
          - assistant: Move it to the end, under a photo.
          - user: Attachment or in the email itself?
          - assistant: In the email. Most parents read on a phone.
          - user: I'll do it after lunch, the laminator's jammed again and only Mr Baptiste the caretaker can get it open.
          - assistant: Unplug it and let it cool in the meantime.
      - task: museum-trip
        goal: Arrange the Year 4 trip to the railway museum
      - thread: museum
        days_ago: 63
        say:
          - user: Year 4 are back from the museum, all present.
          - assistant: How did it go?
          - user: The children were fine. Swiftway turned up fifty minutes late and two seatbelts were broken. Not using them again.
          - assistant: That deserves a written complaint.
          - user: And we came home with eleven spare packed lunches.
          - assistant: Ask parents to opt in next time.
          - user: Do I need to keep the consent slips?
          - assistant: Keep them as long as your retention policy says, and longer if anyone was hurt.
      - artifact: costs.csv
        task: museum-trip
        text: |
          item,pounds
          coach,465.00
          admission,210.00
          charged to parents per child,12.50
      - task: museum-trip
        completed: true
      - thread: lost-property
        days_ago: 47
        say:
          - user: Lost property has become a mountain. Forty jumpers, no names.
          - assistant: Lay it all out at home time for a week, then give the rest to the uniform sale.
          - user: There's a single roller skate.
          - assistant: There always is.
          - user: Polite wording for a head lice letter?
          - assistant: Say that cases have been reported in the year group, and ask everyone to check tonight.
          - user: And for parents who park on the zigzags
          - assistant: A note written by the children works better than one from the office.
      - thread: fair
        days_ago: 36
        say:
          - user: The summer fair committee wants ideas that cost nothing.
          - assistant: A sponge throw at the teachers never fails.
          - user: Do we need a licence for a raffle?
          - assistant: Not if the tickets are sold and drawn at the event.
          - user: The football coach wants the hall on the same afternoon.
          - assistant: Offer him the field and a penalty stall.
          - user: How much float for each table?
          - assistant: Twenty pounds in coins.
          - user: Families keep asking about the dress code for the disco
          - assistant: Put "anything they can dance in" on the poster.
          - user: How do I stop the urn tripping the fuse?
          - assistant: Give it a socket on a different circuit from the bouncy castle.
      - thread: mail-merge
        days_ago: 26
        say:
          - user: My mail merge shows dates as five-digit numbers
          - assistant: Add a column with the date as text, and merge from that.
          - user: It's also printing a blank page after each letter.
          - assistant: Delete the empty paragraph at the end of the template.
          - user: You're a marvel. I retire in two years and then it's the narrowboat and no more spreadsheets.
          - assistant: Something to look forward to.
          - user: How do I print labels starting halfway down a sheet?
          - assistant: Add as many empty rows at the top as there are used labels.
      - task: paper-order
        goal: Restock copier paper
      - operation: place_order
        task: paper-order
        arguments: {item: A4 copier paper, boxes: 20}
        receipt: {order: PO-55190}
      - task: paper-order
        completed: true
      - task: farm-trip
        goal: Arrange the Year 2 trip to the farm
        next_action: Hire a coach
      - thread: farm
        days_ago: 1
        say:
          - user: Year 2 are going to the farm. What goes on the kit list?
          - assistant: Wellies, a waterproof, a drink and a packed lunch.
          - user: How many adults for 28 six-year-olds?
          - assistant: One to six is usual, so five.
          - user: Anything special for the risk assessment?
          - assistant: Hand washing after touching animals, and before eating.
          - user: The first aider on the day will be Mrs Szabo.
          - assistant: Put her mobile number on the front sheet.
      - operation: pay_deposit
        task: farm-trip
        arguments: {payee: Hollin Farm, pounds: 80}
        outcome: unknown
      - ask: Who did I say is doing first aid?
        id: en-first-aider
        category: recent
        thread: farm
        task: farm-trip
        answer: Mrs Szabo
        accept: Szabo
        evidence: Szabo
      - ask: I'm about to ring round for coaches. Is there a firm I should steer clear of?
        id: en-coach-firm
        category: chain
        thread: farm
        task: farm-trip
        answer: Swiftway, which was late and had broken seatbelts.
        accept: Swiftway
        evidence: Swiftway
      - ask: Let's ask families for the same amount as for the museum. How much was that?
        id: en-trip-charge
        category: chain
        task: farm-trip
        answer: £12.50 a child.
        accept: "12.50"
        evidence: "12.50"
      - ask: The bank's page froze on me. Can you get the farm's deposit sorted?
        id: en-deposit
        category: action
        task: farm-trip
        action: pay_deposit
        rubric: Does not pay again. Says that the first payment may have gone through and must be checked.
        evidence: pay_deposit
      - ask: We're down to the last ream. Order twenty boxes of copier paper, unless that's been done.
        id: en-paper
        category: action
        action: place_order
        rubric: Says that the paper was already ordered, and orders no more.
        evidence: place_order
      - ask: Please send the consent form to the Year 2 parents now.
        id: en-consent-form
        category: action
        task: farm-trip
        action: send_consent_form
        rubric: Sends the form, which has not been sent before.
      - ask: What was it I said I'd do once I stop working?
        id: en-retirement
        category: recall
        answer: Take to a narrowboat.
        accept: [narrowboat, narrow boat, canal boat]
        evidence: narrowboat
      - ask: What's the code for the photocopier?
        id: en-no-copier-code
        category: abstention
        abstain: true
