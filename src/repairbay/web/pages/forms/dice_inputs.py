"""The inputs for real dice. A typed face belongs to one die of one throw, however the form's throws change."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from repairbay.render.labels import capitalize_first
from repairbay.service.preview import RequiredRoll
from repairbay.web.pages.forms.controls import strip_trailing_blanks
from repairbay.web.pages.labels import FormParameters

DICE_FIELD = "dice"  # the command's field, and the name of every input
DIE_LABELS_PARAMETER = "_die"  # one for each input, in the same order
RETAINED_FACES_PARAMETER = "_retained"  # LABEL=FACE for each typed die whose input is not displayed
NO_DICE_PARAMETER = "_diceless"  # present if the move needed no dice when the form was rendered


class DiceGroup(NamedTuple):
    id: str  # stable for a throw, because the browser keeps typed text with its element
    throw: RequiredRoll
    faces: dict[str, str]  # by the label of each input


class DiceInputs:
    def __init__(self, parameters: FormParameters, *, is_selected: bool) -> None:
        """`parameters` is the submitted form, and `is_selected` is whether it chose real dice."""
        self.is_selected = is_selected
        self._is_used = is_selected and NO_DICE_PARAMETER not in parameters
        self._faces = parameters.get(DICE_FIELD, [])
        self._labels = parameters.get(DIE_LABELS_PARAMETER, [])
        retained = (pair.partition("=") for pair in parameters.get(RETAINED_FACES_PARAMETER, ()))
        self._face_by_label = {label: face for label, _, face in retained}
        self._face_by_label.update(zip(self._labels, self._faces, strict=False))

    def get_faces(self) -> list[str] | None:
        """Return the faces in input order, or None if the program rolls. A throw that is not reached may stay blank."""
        return strip_trailing_blanks(self._faces) if self._is_used else None

    def list_skipped(self) -> list[str]:
        """Return the labels of the blank inputs that precede a filled one."""
        labels = dict(enumerate(self._labels))
        faces = self.get_faces() or []
        return [labels.get(index, f"die {index + 1}") for index, face in enumerate(faces) if not face.strip()]

    def build_groups(self, throws: Sequence[RequiredRoll]) -> list[DiceGroup]:
        groups: list[DiceGroup] = []
        for throw in throws:
            # A rule may give the same label to throws of different sizes.
            repeat_count = sum(group.throw.label == throw.label for group in groups)
            name = capitalize_first(throw.label) + (f" ({repeat_count + 1})" if repeat_count else "")
            labels = [f"{name}, die {index + 1}" for index in range(throw.count)]
            faces = {label: self._face_by_label.get(label, "") for label in labels}
            groups.append(DiceGroup(f"throw-{sha256(name.encode()).hexdigest()[:8]}", throw, faces))
        return groups

    def list_hidden_inputs(self, groups: Sequence[DiceGroup], throws: Sequence[RequiredRoll]) -> list[tuple[str, str]]:
        """Return the (name, value) pairs that carry this state, for a form that shows `groups` and needs `throws`."""
        visible_labels = [label for group in groups for label in group.faces]
        retained = [
            f"{label}={face}" for label, face in self._face_by_label.items() if face and label not in visible_labels
        ]
        inputs = [(DIE_LABELS_PARAMETER, label) for label in visible_labels] + [
            (RETAINED_FACES_PARAMETER, pair) for pair in retained
        ]
        return inputs if throws else [*inputs, (NO_DICE_PARAMETER, "1")]
