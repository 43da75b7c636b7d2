"""What the benchmarks share: a scripted model, a user's machine, a terminal, and the means to time them."""
