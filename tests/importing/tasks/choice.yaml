include: _choice.yaml
task: choice
metric_list: [{metric: acc}, {metric: acc_norm}, {metric: brier_score}]
