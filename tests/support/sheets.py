"""A review sheet, as a colleague has it open."""

import openpyxl


class Sheet:
    def __init__(self, ladder, key, name="review.xlsx"):
        self.ladder, self.path = ladder, ladder.folder / name
        ladder("results", key, "--review", "-o", name, "--overwrite")
        self.book = openpyxl.load_workbook(self.path)
        self.page = self.book.active
        header, *rows = self.page.iter_rows()
        self.rows = [dict(zip((x.value for x in header), row, strict=True)) for row in rows]

    def give_back(self, code=0):
        self.book.save(self.path)
        return self.ladder("verify", "--table", self.path, "--json", code=code)

    def judge(self, right_answer):
        """Ticks each right guess and corrects the others. Returns the ids of the rows."""
        for row in self.rows:
            if right_answer(row) == row["answer"].value:
                row["ladder_ok"].value = "yes"
            row["answer"].value = right_answer(row)
        self.give_back()
        return {row["ladder_id"].value for row in self.rows}
