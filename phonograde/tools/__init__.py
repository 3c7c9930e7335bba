"""The papers' method as tools: rules, ratings, training and evaluation on your own data."""
