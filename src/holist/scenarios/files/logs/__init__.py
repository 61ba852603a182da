"""What a log holds besides its questions: replies, their grades and other cells."""
