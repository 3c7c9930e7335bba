"""The grader: N-best hypotheses in, gradations and feedback out."""
