"""The steps that users call, and the stages behind them."""
