include: _common.yaml
task: continued
output_type: loglikelihood
doc_to_target: " {{answer}}"
metric_list: [{metric: perplexity}, {metric: acc}]
