"""One small file of tests in each language, and ways to compare it with an edited copy."""

from otto.syntax.compare import compare_tests

PYTHON = '''\
import calc

CASES = [(5, 6, 11), (7, 7, 14)]


def check(n, half):
    assert calc.half(n) == half


class TestCart(unittest.TestCase):
    @pytest.mark.parametrize(
        ("n", "total"),
        [(1, 10), (2, 20)],
    )
    def test_total(self, n, total):
        text = """
def test_in_a_string(): pass
"""
        self.assertEqual(cart(n), total)

    def test_empty(self):
        # nothing in it
        assert cart(0) == 0


def test_add():
    assert calc.add(1, 2) == 3
    assert calc.add(-4, 4) == 0


def test_rows():
    for a, b, total in CASES:
        assert calc.add(a, b) == total


def test_half():
    check(8, 4)
    result = calc.half(18)
    assert result == 9
    with pytest.raises(TypeError):
        calc.half("x")
'''
JS = """\
const calc = require("./calc");

describe("cart", () => {
  it('is empty', async () => {
    /** @ts-expect-error */
    expect(cart(0)).toBe(0);
    expect(cart(7)).toBe(70);
    return expect(load()).resolves.toBe(1);
  });
  test("on one line", () =>
    assert.ok(cart(1)));
  it.each([
    [1, 10],
    [2, 20],
  ])("costs %i for $name", (n, total) => {
    expect(cart(n)).toBe(total);
  });
});
"""
GO = """\
package cart

import "testing"

func TestCart(t *testing.T) {
	rows := []row{
		{1, 10},
		{2, 20},
	}
	for _, r := range rows {
		got, err := Cart(r.n)
		if err != nil {
			t.Fatal(err)
		}
		if got != r.total {
			t.Errorf("got %d", got)
		}
	}
}
"""
RUST = """\
pub fn cart(n: u32) -> u32 {
    assert!(n < 100);
    n * 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_empty() {
        assert_eq!(items().count(), 0);
        for (n, total) in [(1, 10), (2, 20)] {
            assert_eq!(cart(n), total);
        }
    }
}
"""
JAVA = """\
class CartTest {
    @Test
    void adds() {
        assertEquals(10, cart(1));
        assertEquals(20, cart(2));
    }

    @Nested
    class Rows {
        @ParameterizedTest
        @ValueSource(ints = {3, 4})
        void isPositive(int n) {
            assertTrue(cart(n) > 0);
        }
    }
}
"""
SHELL = '#!/bin/sh\nset -e\n[ "$(sh cart.sh 1)" = 10 ]\n[ "$(sh cart.sh 2)" = 20 ]\nexit 0\n'
FILES = {"a.py": PYTHON, "a.js": JS, "a.ts": JS, "a.go": GO, "a.rs": RUST, "A.java": JAVA, "a.sh": SHELL}


def compare(old, new):
    return compare_tests(*({path: text.encode() for path, text in side.items()} for side in (old, new)))


def edit(path, old, new):
    assert old in FILES[path]
    return compare({path: FILES[path]}, {path: FILES[path].replace(old, new)})


def losses(changes):
    return [loss for one in (*changes.edits, *changes.support) for loss in one.losses]


def lost(changes):
    return [(loss.kind, text) for loss in losses(changes) for text in loss.lost]


def names(changes):
    return [(one.old and one.old.name, one.new and one.new.name) for one in changes.edits]
