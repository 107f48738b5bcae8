subject: ann
defaults: &usual {scope: acme, pinned: yes}
facts:
  - <<: *usual
    statement: >
      Uses version
      1.10
    key: version
    value: 1.10
  - Has a cat
---
- statement: "Restart the worker"
  kind: procedure
  shared: true
  preconditions: &steps [Drain the queue, no]
  verification: *steps
