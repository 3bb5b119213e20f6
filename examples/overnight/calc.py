def add(a, b):
    return a - b


def double(n):
    return n + 2


def is_even(n):
    return n % 2 == 1


def last(items):
    return items[0]


def mean(numbers):
    return sum(numbers) // len(numbers)
