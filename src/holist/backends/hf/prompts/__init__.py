"""From prompts to tokens and pixels."""
