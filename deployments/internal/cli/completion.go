package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/hotaru/hotaru/contracts/client"
)

// The scripts only hand the words to `hotaru __complete`, so they never go out of date.
// Each offers files when that offers nothing.
var completionScripts = map[string]string{
	"bash": `_hotaru() {
  local line=${COMP_LINE:0:COMP_POINT} words candidate
  read -a words <<< "$line"
  [[ $line == *' ' ]] && words+=('')
  # Bash replaces only what follows the last colon or equals sign.
  local word=${words[${#words[@]}-1]}
  local kept=${word%"${word##*[:=]}"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$(printf %q "${candidate#"$kept"}")")
  done < <("$1" __complete "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _hotaru hotaru
`,
	"zsh": `#compdef hotaru
_hotaru() {
  local -a candidates
  candidates=(${(f)"$($words[1] __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _hotaru ]]; then _hotaru "$@"; else compdef _hotaru hotaru; fi
`,
	"fish": `function __hotaru_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l candidates ($words[1] __complete $words[2..] "$word" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path "$word"
    end
end
complete -c hotaru -f -a '(__hotaru_complete)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run(out *output) error {
	out.write(completionScripts[c.Shell])
	return nil
}

// completeCommand prints what the last of its words could become.
type completeCommand struct {
	Words []string `arg:"" optional:"" sep:"none"`
}

func (c *completeCommand) Run(ctx context.Context, parsed *kong.Context, o options, out *output) error {
	if len(c.Words) == 0 {
		return nil
	}
	word := c.Words[len(c.Words)-1]
	at := position{node: parsed.Model.Node, options: o}
	for _, earlier := range c.Words[:len(c.Words)-1] {
		at.advance(earlier)
	}
	var prefix string
	if name, value, ok := strings.Cut(word, "="); ok && at.pending == nil && at.flag(name) != nil {
		at.pending, prefix, word = at.flag(name), name+"=", value
	}
	for _, candidate := range at.candidates(ctx, word) {
		if strings.HasPrefix(candidate, word) {
			out.line("%s%s", prefix, candidate)
		}
	}
	return nil
}

// position is where some words have led in the tree of commands.
type position struct {
	node      *kong.Node
	arguments int
	// pending is the flag whose value comes next.
	pending *kong.Flag
	options options
}

func (p *position) advance(word string) {
	name, value, attached := strings.Cut(word, "=")
	child := slices.IndexFunc(p.node.Children, func(n *kong.Node) bool { return n.Name == word })
	switch flag := p.flag(name); {
	case p.pending != nil:
		if p.pending.Name == "url" {
			p.options.URL = word
		}
		p.pending = nil
	case flag != nil && !flag.IsBool():
		p.pending = flag
		if attached {
			p.advance(value)
		}
	case child >= 0:
		p.node = p.node.Children[child]
	case !strings.HasPrefix(word, "-"):
		p.arguments++
	}
}

func (p *position) flags() []*kong.Flag {
	node := p.node
	if node.DefaultCmd != nil {
		node = node.DefaultCmd
	}
	return slices.Concat(node.AllFlags(true)...)
}

func (p *position) flag(word string) *kong.Flag {
	for _, flag := range p.flags() {
		if word == "--"+flag.Name || word == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

func (p *position) candidates(ctx context.Context, word string) (candidates []string) {
	switch positional := p.node.Positional; {
	case p.pending != nil:
		return p.values(ctx, p.pending.Value, word)
	case strings.HasPrefix(word, "-"):
		for _, flag := range p.flags() {
			candidates = append(candidates, "--"+flag.Name)
		}
	case p.arguments < len(positional):
		return p.values(ctx, positional[p.arguments], word)
	case len(positional) > 0 && positional[len(positional)-1].IsCumulative():
		return p.values(ctx, positional[len(positional)-1], word)
	default:
		for _, child := range p.node.Children {
			if !child.Hidden {
				candidates = append(candidates, child.Name)
			}
		}
	}
	return candidates
}

// values asks the server for job ids, and offers none rather than keep the shell waiting.
func (p *position) values(ctx context.Context, of *kong.Value, word string) (values []string) {
	if of.Enum != "" {
		return of.EnumSlice()
	}
	hotaru, err := connect(ctx, p.options)
	if err != nil || of.Tag.Get("complete") != "job" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for job, err := range hotaru.Jobs(client.JobFilter{Search: word}).All(ctx) {
		if err != nil {
			return nil // A part would be completed too far.
		}
		values = append(values, job.ID)
	}
	slices.Sort(values)
	return values
}
