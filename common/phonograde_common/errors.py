"""Errors whose message is written for the user, as one line."""


class PhonogradeError(Exception):
    """The base of every error that Phonograde raises on purpose."""


class InputError(PhonogradeError):
    """The caller's prompt, audio, rules or options cannot be used. Retrying will not help."""


class UnavailableError(PhonogradeError):
    """A service could not be reached or could not do the work. Retrying may help."""


class MismatchError(PhonogradeError):
    """Two services are of releases that cannot work together."""


class BusyError(UnavailableError):
    """The service is at capacity."""


class AuthError(PhonogradeError):
    """The API key is missing or wrong."""
