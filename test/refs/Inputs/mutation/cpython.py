"""Exercises the extension in cpython.c."""

import subject


class Row:
    def __init__(self, price):
        self.price = price


def fails(call, *arguments):
    try:
        call(*arguments)
    except (AttributeError, KeyError):
        return True
    return False


def work(size):
    memo = subject.Memo(lambda key: [key] * 2)
    names = [f"name {n % 5}" for n in range(size)]
    for name in names:
        assert memo.get(name) == memo.touch().get(name) == [name, name]
    memo.forget()
    assert len(subject.pairs({n} for n in range(size))) == size - 1
    rows = [Row(n * 1.5) for n in range(size)]
    assert subject.total(rows) == 0.5 + sum(row.price for row in rows)
    assert fails(subject.total, [*rows, object()])
    assert len(subject.group_by(rows, lambda row: f"{row.price % 3}!")) == 2
    assert fails(subject.group_by, [*rows, object()], lambda row: (row.price,))
    assert subject.first_or(rows, None) is rows[0]
    assert subject.first_or([], Row(1)).price == 1
    assert subject.describe(names)[1] == 2 * size


for size in (12, 5, 7):
    work(size)
