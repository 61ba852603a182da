def geography(questions):
    return questions.filter(lambda row: row["topic"] == "geography")


def nature(questions):
    return questions.filter(lambda row: row["topic"] == "nature")
