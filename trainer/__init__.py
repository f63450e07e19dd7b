"""Cases to a prepared store, one training loop, evaluation and a report."""
