include: _choice.yaml
task: nature
process_docs: !function topics.nature
