"""One exception for each error of the library."""


class Error(Exception):
    """The base of every exception of this package."""


class InvalidError(Error, ValueError):
    """A bad argument or option."""


class NoDaemonError(Error, ConnectionError):
    """Nothing answers in the socket folder."""


class AccessError(Error, PermissionError):
    """The socket folder is closed to this user."""


class NoStreamError(Error, LookupError):
    """A wrong name. The message lists the streams."""


class LimitError(Error):
    """The daemon has no room. The message names the limit."""


class HoldError(Error):
    """Every hold is in use, by frames or by their arrays and tensors."""


class ProtocolError(Error):
    """The daemon's answer made no sense."""


class ForkedError(Error):
    """The object belongs to the parent of this process."""


class SystemCallError(Error, OSError):
    """A system call failed."""


class CudaError(Error):
    """There is no CUDA driver, or one of its calls failed."""


class ClosedError(Error, ValueError):
    """The subscriber or publisher was closed, or the frame released."""


BY_RESULT = {
    3: InvalidError,
    4: NoDaemonError,
    5: AccessError,
    6: NoStreamError,
    7: LimitError,
    8: HoldError,
    9: ProtocolError,
    10: ForkedError,
    11: SystemCallError,
    12: CudaError,
}
