"""The samplers that `engine.py` times tailbound against. Each runs in a process of its own."""
