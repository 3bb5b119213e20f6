import unittest

import calc


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(2, 3), 5)

    def test_double(self):
        self.assertEqual(calc.double(5), 10)

    def test_is_even(self):
        self.assertTrue(calc.is_even(4))

    def test_last(self):
        self.assertEqual(calc.last([1, 2, 3]), 3)

    def test_mean(self):
        self.assertEqual(calc.mean([1, 2]), 1.5)
