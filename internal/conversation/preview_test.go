package conversation

import "testing"

func TestRevealSpellsOutAllThatCannotBeSeen(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\r\né ⚠\ufe0f":    "a\tb\r\né ⚠\ufe0f",
		"a\rb\u202e":           "a⟨U+000D⟩b⟨U+202E⟩",
		"run(`\U000e0154`)":    "run(`⟨U+E0154⟩`)",
		"x\ufe0f⚠\ufe0f\ufe0f": "x⟨U+FE0F⟩⚠\ufe0f⟨U+FE0F⟩",
		"const \u3164 = 1":     "const ⟨U+3164⟩ = 1",
	} {
		if got := reveal(text); got != want {
			t.Errorf("reveal(%+q) = %+q, want %+q", text, got, want)
		}
	}
}
