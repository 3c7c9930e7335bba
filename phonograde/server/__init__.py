"""What `phonograde serve` runs.

    gRPC ──▶ front ── a socket for each call ──▶ a worker for each core
             keys, capacity, timeouts,           the services, a thread for each call,
             health, metrics, logs               forked from a warm nursery

The front passes messages on unparsed, so it answers probes and refuses streams at once however
busy the workers are, and the streams of one connection spread over every core.
"""
