package sections

import (
	"bufio"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/firstcome/firstcome/api/v1alpha1"
)

// WriteManifests writes one YAML document for each campaign. An empty namespace is omitted.
func WriteManifests(out io.Writer, campaigns []Campaign, namespace string) error {
	writer := bufio.NewWriter(out)
	for index, campaign := range campaigns {
		metadata := map[string]string{"name": campaign.Name}
		if namespace != "" {
			metadata["namespace"] = namespace
		}
		document, err := yaml.Marshal(map[string]any{
			"apiVersion": v1alpha1.GroupVersion.String(), "kind": "CouponCampaign", "metadata": metadata, "spec": campaign.Spec,
		})
		if err != nil {
			return fmt.Errorf("encode %s: %w", campaign.Name, err)
		}
		// Flush returns the first write error.
		if index > 0 {
			_, _ = writer.WriteString("---\n")
		}
		_, _ = writer.Write(document)
	}
	return writer.Flush()
}
