include: _choice.yaml
task: geography
process_docs: !function topics.geography
