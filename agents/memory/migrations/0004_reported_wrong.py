from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_retracted_index"),
    ]

    operations = [
        migrations.AlterField(
            model_name="dispute",
            name="ground",
            field=models.CharField(
                choices=[
                    ("weaker_evidence", "The new claim comes from a less reliable source."),
                    ("persons_decision", "The agent disagrees with an earlier decision."),
                    ("reported_wrong", "The agent used this and reported it as wrong."),
                ],
                max_length=32,
            ),
        ),
    ]
