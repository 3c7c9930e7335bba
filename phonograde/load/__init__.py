"""What `phonograde load` runs: simulated learners, and what they and the servers measure."""
