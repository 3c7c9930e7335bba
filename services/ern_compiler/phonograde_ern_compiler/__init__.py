"""The ERN compiler: prompts and rules in, extended recognition networks out."""
