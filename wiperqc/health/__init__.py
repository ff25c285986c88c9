"""Whether a recording is usable, beside those of training. One set of rules serves training and inspection."""
