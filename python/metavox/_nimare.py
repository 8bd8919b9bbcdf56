"""NiMARE's objects as the JSON that NiMARE itself writes."""

from typing import Any

KEYS = ["id", "study_id", "contrast_id"]


def document_of(value: Any) -> dict[str, Any] | None:
    """None for anything but a studyset or a dataset."""
    kinds = {kind.__name__ for kind in type(value).__mro__ if kind.__module__.startswith("nimare.")}
    if "Studyset" in kinds:
        return dict(value.to_dict())
    return dataset_document(value) if "Dataset" in kinds else None


def dataset_document(dataset: Any) -> dict[str, Any]:
    studies: dict[str, Any] = {}
    contrasts: dict[str, Any] = {}
    for key, study, contrast in dataset.metadata[KEYS].itertuples(index=False):
        contrasts[key] = studies.setdefault(str(study), {"contrasts": {}})["contrasts"][str(contrast)] = {}
    for part, table in [("metadata", dataset.metadata), ("text", dataset.texts)]:
        for row in table.to_dict("records"):
            contrasts[row["id"]][part] = {name: value for name, value in row.items() if name not in KEYS}
    # Most of a literature's labels are zero, and a missing one is read as that.
    for name, values in dataset.annotations.set_index("id").drop(columns=KEYS[1:]).items():
        present = values[values.notna() & (values != 0)]
        for key, value in zip(present.index, present.tolist(), strict=True):
            contrasts[key].setdefault("labels", {})[name] = value
    columns = [name for name in ["x", "y", "z", "space", "t_stat", "z_stat"] if name in dataset.coordinates]
    for key, *row in dataset.coordinates.sort_index()[["id", *columns]].itertuples(index=False):
        coordinates = contrasts[key].setdefault("coords", {name: [] for name in columns})
        for name, value in zip(columns, row, strict=True):
            coordinates[name].append(value)
    return studies
