package chart

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/operator"
)

const (
	issuerName   = "firstcome/firstcome-issuer"
	operatorName = "firstcome/firstcome-operator"
)

func newAdmin(t *testing.T) client.Client {
	t.Helper()
	scheme, err := operator.NewScheme()
	require.NoError(t, err)
	admin, err := client.New(cluster.Config(), client.Options{Scheme: scheme})
	require.NoError(t, err)
	return admin
}

func TestTheAPIServerAcceptsEveryObjectUnderRestrictedPodSecurity(t *testing.T) {
	admin := newAdmin(t)
	for _, name := range []string{"firstcome", "courses", "events"} {
		namespace := &corev1.Namespace{Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}
		require.NoError(t, client.IgnoreAlreadyExists(admin.Create(t.Context(), namespace)))
	}
	dryRunPod := func(spec corev1.PodSpec) error {
		pod := &corev1.Pod{Namespace: "firstcome", Name: "pod", Spec: *spec.DeepCopy()}
		return admin.Create(t.Context(), pod, client.DryRunAll)
	}
	require.ErrorContains(t, dryRunPod(corev1.PodSpec{Containers: []corev1.Container{{Name: "plain", Image: "plain"}}}), "violates PodSecurity")

	longName := []string{"--name-template", strings.Repeat("n", 53)}
	for _, rendered := range []objects{renderChart(t, productionValues), renderChart(t, allFeatureValues), renderChart(t, allFeatureValues, longName...)} {
		for name, workload := range filterByKind[appsv1.StatefulSet](t, rendered, "Deployment", "StatefulSet") {
			spec := workload.Spec.Template.Spec
			for _, claim := range workload.Spec.VolumeClaimTemplates {
				source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
				spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
			}
			assert.NoError(t, dryRunPod(spec), name)
		}
		for _, object := range rendered {
			// This server lacks other projects' CRDs.
			if !slices.Contains([]string{"HTTPRoute", "ServiceMonitor", "PrometheusRule"}, object.GetKind()) {
				err := admin.Create(t.Context(), object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
				assert.NoError(t, client.IgnoreAlreadyExists(err), "%s %s", object.GetKind(), object.GetName())
			}
		}
	}
}

func TestOnlyTheOperatorHasATokenOrARole(t *testing.T) {
	for _, rendered := range []objects{renderChart(t, productionValues), renderChart(t, allFeatureValues)} {
		for name, workload := range filterByKind[appsv1.StatefulSet](t, rendered, "Deployment", "StatefulSet") {
			pod := workload.Spec.Template.Spec
			assert.Equal(t, new(name == operatorName), pod.AutomountServiceAccountToken, name)
			assert.Equal(t, name == operatorName, pod.ServiceAccountName != "", name)
		}
		for name, binding := range filterByKind[rbacv1.RoleBinding](t, rendered, "RoleBinding", "ClusterRoleBinding") {
			assert.Equal(t, []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "firstcome", Name: "firstcome-operator"}}, binding.Subjects, name)
		}
	}
}

func TestListedNamespacesNeedNothingClusterWide(t *testing.T) {
	var expectedRole rbacv1.ClusterRole
	require.NoError(t, yaml.Unmarshal(config.Role, &expectedRole))
	assert.Equal(t, expectedRole.Rules, filterByKind[rbacv1.ClusterRole](t, renderChart(t, productionValues), "ClusterRole")["firstcome-operator"].Rules)

	rendered := renderChart(t, allFeatureValues, "--set", "crd.install=false,aggregatedRoles.install=false")
	for _, object := range rendered {
		assert.NotEmpty(t, object.GetNamespace(), "%s %s", object.GetKind(), object.GetName())
	}
	expected := []string{"courses/firstcome-operator", "events/firstcome-operator", "firstcome/firstcome-leader"}
	roles := filterByKind[rbacv1.Role](t, rendered, "Role")
	assert.Equal(t, expected, slices.Sorted(maps.Keys(roles)))
	assert.Equal(t, expected, slices.Sorted(maps.Keys(filterByKind[rbacv1.RoleBinding](t, rendered, "RoleBinding"))))
	assert.Equal(t, expectedRole.Rules, roles[expected[0]].Rules)
	assert.Equal(t, "courses,events", collectEnvironment(t, rendered, operatorName)["FIRSTCOME_NAMESPACES"])
}

// collectEnvironment maps each variable of deployment to its value, its resource, or its secret/key.
func collectEnvironment(t *testing.T, rendered objects, deployment string) map[string]string {
	t.Helper()
	values := map[string]string{}
	for _, variable := range filterByKind[appsv1.Deployment](t, rendered, "Deployment")[deployment].Spec.Template.Spec.Containers[0].Env {
		require.NotContains(t, values, variable.Name)
		values[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil && from.ResourceFieldRef != nil {
			values[variable.Name] = from.ResourceFieldRef.Resource
		} else if from != nil {
			values[variable.Name] = from.SecretKeyRef.Name + "/" + from.SecretKeyRef.Key
		}
	}
	return values
}

func TestTheOperatorsSoftMemoryLimitFollowsItsContainerUnlessSet(t *testing.T) {
	assert.Equal(t, "limits.memory", collectEnvironment(t, renderChart(t, allFeatureValues), operatorName)["GOMEMLIMIT"])
	rendered := renderChart(t, allFeatureValues, "--set", "extraEnv[0].name=GOMEMLIMIT,extraEnv[0].value=300MiB")
	assert.Equal(t, "300MiB", collectEnvironment(t, rendered, operatorName)["GOMEMLIMIT"])
}

func TestEachRoleGetsItsSettingsAndNoOthers(t *testing.T) {
	rendered := renderChart(t, allFeatureValues, "--set", "evaluation.enabled=false,postgres.secret=ledger-app,redis.secret=gate")
	expected := map[string]string{
		"FIRSTCOME_POSTGRES": "ledger-app/uri", "FIRSTCOME_REDIS": "gate/uri", "FIRSTCOME_KAFKA": "kafka/uri", "PGSSLROOTCERT": "/etc/ca/ca.crt",
	}
	assert.Subset(t, collectEnvironment(t, rendered, operatorName), expected)
	assert.NotContains(t, collectEnvironment(t, rendered, operatorName), "FIRSTCOME_TOKEN_SECRET")
	maps.Copy(expected, map[string]string{
		"FIRSTCOME_TOKEN_SECRET": "firstcome-evaluation/token-secret", "FIRSTCOME_OIDC_ISSUER": "https://login.example.edu",
		"FIRSTCOME_STUDENT_CLAIM": "student_id", "FIRSTCOME_DRAIN": "40s", "FIRSTCOME_MAX_CONNECTIONS": "1000000", "FIRSTCOME_RATE_LIMIT": "5",
	})
	assert.Subset(t, collectEnvironment(t, rendered, issuerName), expected)

	issuer := filterByKind[appsv1.Deployment](t, rendered, "Deployment")[issuerName].Spec
	assert.Greater(t, *issuer.Template.Spec.TerminationGracePeriodSeconds, int64(40+10), "the drain, and the last requests")
	assert.Nil(t, issuer.Replicas, "an upgrade must not undo the autoscaler's work")
}

func TestIssuersHaveReplicasSpreadAndDisruptionBudget(t *testing.T) {
	rendered := renderChart(t, productionValues)
	issuer := filterByKind[appsv1.Deployment](t, rendered, "Deployment")[issuerName].Spec
	assert.Equal(t, new(int32(2)), issuer.Replicas)
	assert.NotEmpty(t, issuer.Template.Spec.TopologySpreadConstraints)
	assert.Equal(t, issuer.Selector, filterByKind[policyv1.PodDisruptionBudget](t, rendered, "PodDisruptionBudget")[issuerName].Spec.Selector)
}

func TestKustomizeInstallsWhatTheChartDoes(t *testing.T) {
	built, err := runTool(t, localstack.Kubectl, "kustomize", root+"config")
	require.NoError(t, err)
	base, chartObjects := parseManifests(t, built), renderChart(t, productionValues)
	for _, object := range slices.Concat(base, chartObjects) {
		if object.GetKind() == "CustomResourceDefinition" {
			assert.Equal(t, slices.Contains(chartObjects, object), object.GetAnnotations()["helm.sh/resource-policy"] == "keep")
			object.SetAnnotations(nil)
		}
	}
	assert.ElementsMatch(t, chartObjects, base, "run make generate")
}
