package cli

import (
	"cmp"
	"encoding/json"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/shared/domain/document"
)

// differences compares two JSON values, either of which may be absent.
func differences(before, after json.RawMessage) []api.Difference {
	return document.Differences(document.Flatten(before), document.Flatten(after))
}

func showDifferences(out *output.Printer, differences []api.Difference) {
	for _, d := range differences {
		switch path := cmp.Or(d.Path, "value"); {
		case d.Before == "":
			out.Line("    + %s: %s", path, d.After)
		case d.After == "":
			out.Line("    - %s: %s", path, d.Before)
		default:
			out.Line("    ~ %s: %s -> %s", path, d.Before, d.After)
		}
	}
}
