dataset_path: json
dataset_kwargs: {data_files: {test: questions.jsonl}}
test_split: test
doc_to_text: "Question: {{question}}\nAnswer:"
metadata: {version: 1}
