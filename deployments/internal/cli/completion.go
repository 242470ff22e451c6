package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

// completionScripts only pass the words to `hotaru __complete`, and offer files when that prints nothing.
// The scripts that come with kongplete cannot complete a job id past a colon, as in bill:daily.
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

func (c *completionCommand) Run(out *output.Printer) error {
	out.Write(completionScripts[c.Shell])
	return nil
}

// completeCommand prints what the last of its words could become.
type completeCommand struct {
	Words []string `arg:"" optional:"" sep:"none"`
}

func (c *completeCommand) Run(ctx context.Context, parsed *kong.Context, o options, out *output.Printer) error {
	if len(c.Words) == 0 {
		return nil
	}
	words, prefix := splitFlagValues(c.Words)
	before, word := words[:len(words)-1], words[len(words)-1]
	if i := slices.Index(before, "--url"); i >= 0 && i+1 < len(before) {
		o.URL = before[i+1]
	}
	jobs := complete.PredictFunc(func(complete.Args) []string { return searchJobIDs(ctx, o, word) })
	tree, err := completionTree(parsed.Kong, jobs)
	if err != nil {
		return err
	}
	args := complete.Args{All: words, Completed: before, Last: word}
	if len(before) > 0 {
		args.LastCompleted = before[len(before)-1]
	}
	candidates := tree.Predict(args)
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		if strings.HasPrefix(candidate, word) {
			out.Line("%s%s", prefix, candidate)
		}
	}
	return nil
}

// splitFlagValues makes two words of each --flag=value. If the last word is one, prefix is its --flag=.
func splitFlagValues(given []string) (words []string, prefix string) {
	for _, word := range given {
		prefix = ""
		if flag, value, attached := strings.Cut(word, "="); attached && strings.HasPrefix(flag, "--") {
			words = append(words, flag)
			word, prefix = value, flag+"="
		}
		words = append(words, word)
	}
	return words, prefix
}

// completionTree adds what kongplete lacks: the root's flags after a command, and the flags of a default command.
// It changes the parser's model, which is of no further use for parsing.
func completionTree(parser *kong.Kong, jobs complete.Predictor) (complete.Command, error) {
	for _, leaf := range parser.Model.Leaves(true) {
		leaf.Flags = slices.Concat(leaf.Flags, parser.Model.Flags)
	}
	tree, err := kongplete.Command(parser, kongplete.WithPredictor("job", jobs))
	if err != nil {
		return tree, err
	}
	for _, node := range parser.Model.Children {
		if node.DefaultCmd != nil {
			group := tree.Sub[node.Name]
			group.Flags = group.Sub[node.DefaultCmd.Name].GlobalFlags
			tree.Sub[node.Name] = group
		}
	}
	return tree, nil
}

// searchJobIDs returns nothing if the server is slow, rather than keep the shell waiting.
func searchJobIDs(ctx context.Context, o options, search string) (ids []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	hotaru, err := remote.Connect(ctx, o.URL, o.RequestTimeout)
	if err != nil || strings.HasPrefix(search, "-") {
		return nil
	}
	for job, err := range hotaru.Jobs(client.JobFilter{Search: search}).All(ctx) {
		if err != nil {
			return nil // With only some of the ids, the shell could complete to a wrong one.
		}
		ids = append(ids, job.ID)
	}
	return ids
}
