// The benchmark's Go peer. It copies a bundle pod's annotation into the status of the pod's
// ServiceInstance, tuned as a careful user of controller-runtime would tune it.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const (
	operationLabel = "lastop.dev/operation"
	stepAnnotation = "apb_last_operation"
	byOperation    = "operation"
	timelineMax    = 20
)

type copier struct{ client.Client }

func (c copier) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var instance ServiceInstance
	if err := c.Get(ctx, request.NamespacedName, &instance); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	last := &instance.Status.LastOperation
	if last.State != "InProgress" {
		return ctrl.Result{}, nil
	}

	var pod corev1.Pod
	key := client.ObjectKey{Namespace: "lastop-" + last.ID, Name: "bundle-" + last.ID}
	if err := c.Get(ctx, key, &pod); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	step := pod.Annotations[stepAnnotation]
	if step == "" || step == last.Description {
		return ctrl.Result{}, nil
	}

	last.Description, last.UpdatedAt = step, metav1.Now()
	last.Timeline = append(last.Timeline, Step{last.UpdatedAt, step})
	last.Timeline = last.Timeline[max(len(last.Timeline)-timelineMax, 0):]
	for i := range instance.Status.Conditions {
		instance.Status.Conditions[i].Message = step
	}

	// client.MergeFrom would marshal, parse and compare two whole objects.
	changed := map[string]any{"lastOperation": last, "conditions": instance.Status.Conditions}
	body, err := json.Marshal(map[string]any{"status": changed})
	check(err)
	patch := client.RawPatch(types.MergePatchType, body)
	return ctrl.Result{}, c.Status().Patch(ctx, &instance, patch)
}

// operationOf indexes only what runs, so that a settled instance costs no more than itself.
func operationOf(object client.Object) []string {
	if last := object.(*ServiceInstance).Status.LastOperation; last.State == "InProgress" {
		return []string{last.ID}
	}
	return nil
}

func (c copier) ownersOf(ctx context.Context, pod client.Object) (requests []ctrl.Request) {
	var owners ServiceInstanceList
	wanted := client.MatchingFields{byOperation: pod.GetLabels()[operationLabel]}
	check(c.List(ctx, &owners, wanted, client.UnsafeDisableDeepCopy))
	for i := range owners.Items {
		requests = append(requests,
			ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&owners.Items[i])})
	}
	return requests
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func newManager() manager.Manager {
	scheme := runtime.NewScheme()
	version := schema.GroupVersion{Group: "lastop.dev", Version: "v1alpha1"}
	scheme.AddKnownTypes(version, &ServiceInstance{}, &ServiceInstanceList{})
	metav1.AddToGroupVersion(scheme, version)
	check(corev1.AddToScheme(scheme))
	ours, err := labels.Parse(operationLabel)
	check(err)

	config := ctrl.GetConfigOrDie()
	config.QPS = -1
	// The same field manager as lastop's, so that all contenders leave an object of one shape.
	config.UserAgent = "lastop/go-peer"
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject:         map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: ours}},
		},
	})
	check(err)
	return mgr
}

func main() {
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	ctx, mgr := ctrl.SetupSignalHandler(), newManager()
	c := copier{mgr.GetClient()}

	check(mgr.GetFieldIndexer().IndexField(ctx, &ServiceInstance{}, byOperation, operationOf))
	_, err := mgr.GetCache().GetInformer(ctx, &corev1.Pod{})
	check(err)
	check(ctrl.NewControllerManagedBy(mgr).
		For(&ServiceInstance{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(c.ownersOf)).
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Complete(c))
	check(mgr.Add(manager.RunnableFunc(func(context.Context) error {
		_, err := fmt.Println("the caches are full")
		return err
	})))
	check(mgr.Start(ctx))
}
