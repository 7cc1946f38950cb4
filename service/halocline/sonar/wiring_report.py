"""What the test of an array's wiring found, in words. `names` holds the number by which the user knows each channel."""

from collections.abc import Iterable, Sequence

from halocline.arrays import Floats
from halocline.sonar import symmetry
from halocline.sonar.wiring import Verdict, Wiring

MAX_TWINS = 2


def faults(wiring: Wiring, names: Sequence[int]) -> list[str]:
    """A clause for each fault, such as `channels 3 and 4 are swapped`."""
    signs = wiring.channel_signs
    unconnected = [name for name, sign in zip(names, signs, strict=True) if sign == 0]
    flipped = [name for name, sign in zip(names, signs, strict=True) if sign < 0]
    moved = [(names[at], names[channel]) for at, channel in enumerate(wiring.order) if channel != at]
    swapped = [pair for pair in moved if pair[::-1] in moved]
    clauses = [f"{_are(pair)} swapped" for pair in swapped if pair[0] < pair[1]]
    if shuffled := [own for own, carrier in moved if (own, carrier) not in swapped]:
        clauses.append(f"{_are(shuffled)} out of order")
    if flipped:
        clauses.append(f"{_are(flipped)} reversed in polarity")
    if unconnected:
        clauses.append(f"{_are(unconnected)} unconnected, with none of the sound that the others share")
    return clauses


def finding(verdict: Verdict, names: Sequence[int]) -> str:
    """The faults of a miswired array, and others that would sound the same."""
    found = faults(verdict.wiring, names)
    text = f"The sound shows that {'; '.join(found)}."
    twins = [[clause for clause in faults(twin, names) if clause not in found] for twin in verdict.twins[:MAX_TWINS]]
    if twins:
        text += f" It would sound the same if {', or if '.join(map(_listed, twins))}."
    return text


def assurance(verdict: Verdict) -> str:
    """How far an array with no fault found is known to be right."""
    if verdict.order_known:
        return "the sound fits the elements as listed."
    if verdict.polarity_known:
        return "no channel is reversed, but this sound cannot tell their order."
    return "cannot tell from this sound. A passing ship helps, and so does stopping the platform's machinery."


def hidden(elements_m: Floats, names: Sequence[int]) -> str | None:
    """What the array's symmetry hides from the test."""
    orders = [Wiring(tuple(order.tolist()), (1,) * len(order)) for order, _ in symmetry.symmetries(elements_m)[1:]]
    if not orders:
        return None
    swaps = sorted([names[at] for at, to in enumerate(each.order) if at != to] for each in orders if each.faults == 2)
    if len(swaps) == len(names) * (len(names) - 1) // 2:
        return "The array is so symmetric that no swap of channels changes its sound."
    if swaps:
        return f"The array's symmetry hides a swap of channels {', or of '.join(map(_listed, swaps))}."
    return "The array's symmetry hides a wiring that is turned or mirrored as a whole."


def _are(channels: Sequence[int]) -> str:
    return f"channels {_listed(channels)} are" if len(channels) > 1 else f"channel {channels[0]} is"


def _listed(items: Iterable[object]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last
