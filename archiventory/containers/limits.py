"""What one input may cost, in bytes, members and time."""

from archiventory.settings import Limits
from identifiers.binary.readable import Damage


class TooBig(Damage):
    """A member or header is past a limit. Reading goes on after it."""


class Exhausted(Exception):
    """An input has used up its allowance. No reader catches this, so it ends every container in the input."""


class Watch:
    """Told what the readers are doing, so that another process can stop one that hangs. This one tells nobody."""

    def enter(self, size: int) -> str | None:
        """A reader is about to work on a container of this size. Gives a cause if that ended a process before."""
        return None

    def pulse(self) -> None:
        """It has unpacked more bytes."""

    def wait(self, is_waiting: bool) -> None:
        """While it waits for the store, which has time limits of its own."""


class Allowance:
    """Shared by all the containers in one input."""

    def __init__(self, limits: Limits, input_size: int, watch: Watch) -> None:
        self.bytes = limits.input_bytes + limits.expansion * input_size
        self._expansion = limits.expansion
        self._members = limits.input_members + input_size
        # Counted apart, since the bytes that a stream unpacks to are mostly those of its members too.
        self._bytes_left = self._unpacked_left = self.bytes
        self._members_left = self._members
        self.watch = watch
        self.is_locked = False
        """Something was lost for want of a password."""
        self.may_pass = False
        """Something was lost for a reason that lies with this machine, so that another try may do better."""

    def allow_for(self, volume_size: int) -> None:
        """The input has turned out to go on in another file."""
        more = self._expansion * volume_size
        self.bytes, self._bytes_left, self._unpacked_left = (
            self.bytes + more,
            self._bytes_left + more,
            self._unpacked_left + more,
        )
        self._members, self._members_left = self._members + volume_size, self._members_left + volume_size

    def count_member(self, size: int) -> None:
        self._members_left -= 1
        if self._members_left < 0:
            raise Exhausted(f"the input holds over {self._members} members (limits.input_members)")
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise self._too_many_bytes()

    def count_bytes(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise self._too_many_bytes()

    def count_unpacked(self, size: int) -> None:
        """For a compressed stream, in which even a member that is skipped must be unpacked."""
        self.watch.pulse()
        self._unpacked_left -= size
        if self._unpacked_left < 0:
            raise self._too_many_bytes()

    def _too_many_bytes(self) -> Exhausted:
        return Exhausted(f"the input expands to over {self.bytes} bytes (limits.input_bytes)")
