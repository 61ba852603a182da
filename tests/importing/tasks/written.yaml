include: _common.yaml
task: written
output_type: generate_until
doc_to_target: answer
generation_kwargs: {until: ["\n"], max_gen_toks: 12, do_sample: false}
filter_list:
  - name: whole
    filter: [{function: remove_whitespace}, {function: take_first}]
  - name: last-word
    filter: [{function: regex, regex_pattern: '(\w+)\W*$'}, {function: take_first}]
metric_list: [{metric: exact_match, ignore_case: true}]
