"""The words for parts of a body, grouped by what they tell of a keypoint that is named with them."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FOREPARTS = _words("nose snout beak head thorax")
TRUNK = _words("neck spine abdomen trunk shoulder tail")
LIMBS = _words("hand wrist finger thumb digit elbow paw foot toe ankle knee leg wing antenna")
SIDES = _words("left right top bottom upper lower front back fore mid hind")
SPECIES = _words("animal mouse rat monkey fish")
# These place a keypoint on the body or on a limb, but are no sign of whether marked keypoints are one animal's.
MORE_TRUNK = _words("nape torso chest pelvis centroid rump belly sacrum")
MORE_LIMBS = _words("feet heel hoof")

FACE = FOREPARTS | _words("face muzzle")  # an animal has only one of each
WHOLE_ANIMAL = SPECIES | _words("fly bird center centre centroid body bodycenter bodycentre")
BODY_PARTS = FACE.union(
    TRUNK,
    LIMBS,
    _words("body tailbase ear eye hip mouth lip jaw whisker fin arm limb forepaw hindpaw foreleg midleg hindleg"),
)
SIDES_AND_VIEWS = SIDES | _words(
    "l r rear middle side inner outer tip base end start center centre anterior posterior dorsal ventral proximal "
    "distal lateral medial mirror cam camera view"
)
