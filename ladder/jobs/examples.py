"""`--examples`: inputs with their right outputs, in any format that a batch can have."""

import contextlib

from ladder.documents.records import RecordFile
from ladder.documents.tables import column_name
from ladder.domain.attachments import Example
from ladder.domain.task import MAX_TASK_BYTES
from ladder.errors import UsageError
from ladder.jobs.template import as_text


def read_examples(path: str) -> list[Example]:
    examples = []
    with contextlib.closing(RecordFile(path, MAX_TASK_BYTES)) as file:
        for place, record in file.records({"input", "output"}):
            values = {column_name(column): value for column, value in record.items()}
            texts = {
                x: as_text(values[x]) for x in ("input", "output") if values.get(x) is not None
            }
            if len(texts) < 2 or not all(map(str.strip, texts.values())):
                raise UsageError(f"{place}: an example needs both an input and an output.")
            examples.append(Example(**texts))
    if not examples:
        raise UsageError(f"{path} has no examples. Check the path.")
    return examples
