"""Reading text, wherever it comes from: numerals, languages and a model's thinking."""
