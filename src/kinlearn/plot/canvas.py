"""What all the pictures share."""

from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#555555")


def axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    # Importing pyplot picks a backend, which a caller with its own figure may not want.
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def literal(label: object) -> str:
    """Return a user's label in a form that Matplotlib will not read as mathematics."""
    return str(label).replace("$", r"\$")
