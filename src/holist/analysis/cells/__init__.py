"""One evaluation's seven cells, and the per-instance series behind them."""
