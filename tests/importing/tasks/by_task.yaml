group: by_task
task: [geography, nature]
aggregate_metric_list: [{metric: acc, weight_by_size: false}]
