"""What is worked out from stored things: summaries, general facts and procedures."""
