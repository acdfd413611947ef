"""The communities' colours."""

# Okabe and Ito's seven, with indigo, wine and violet. Under each kind of dichromacy, no two of these or the
# grey are closer than the closest two of the seven. Yellow comes last, since it is faint on white.
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#332288",
    "#992233",
    "#9977FF",
    "#F0E442",
)
# For the next largest. They are muted, and as far from each other and from the above as full colour vision
# can tell. So many cannot be safe for everybody, and on a map their communities are told apart by number too.
TINTS = (
    *("#999944", "#FFAA88", "#44DDDD", "#AADD88", "#BBAAFF", "#EECC88", "#AA8866", "#99DDBB", "#EE7777", "#559999"),
    *("#CC8844", "#88AA77", "#8899DD", "#FFBBCC", "#669944", "#66EEBB", "#9988AA", "#AADDFF", "#AA77CC", "#CC8888"),
)  # fmt: skip
COLOURS = (*PALETTE, *TINTS)
REMAINDER = "#C2C2C2"
