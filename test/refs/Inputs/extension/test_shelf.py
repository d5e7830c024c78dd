import shelf


def test_shelf():
    numbers = [float(n) for n in range(3)]
    assert [shelf.half(number) for number in numbers] == [0, 0.5, 1]
    assert shelf.first([[1], [2]]) == [1]
    assert shelf.nothing() is None
    assert shelf.truth() == (True,)
    assert shelf.count(range(4)) == 4
    assert isinstance(shelf.caught(lambda: 1 / 0), ZeroDivisionError)
    assert isinstance(shelf.Left() | 1, shelf.Left)


if __name__ == "__main__":
    test_shelf()
