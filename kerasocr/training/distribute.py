"""Training on several devices and machines, through `tf.distribute` or `keras.distribution`."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import keras


@dataclass(frozen=True)
class Cluster:
    """This process's place in a run. All run the same command, but draw their own batches."""

    rank: int = 0  # 0 writes the checkpoints and the bundle
    size: int = 1  # processes
    devices: int = 1  # of this process; they share its batch
    strategy: Any = None  # TensorFlow's
    distribution: Any = None  # Keras's, for JAX

    def scope(self) -> AbstractContextManager:
        """Variables that are made inside this context are copied to every device."""
        engine = self.strategy or self.distribution
        return engine.scope() if engine else nullcontext()

    def distribute(self, data: Any, batch_size: int) -> Any:
        """Share each batch of this process's `tf.data.Dataset` among its devices."""
        if not self.strategy:
            return data
        shares = data.rebatch(batch_size // self.devices, drop_remainder=True)
        return self.strategy.distribute_datasets_from_function(lambda _: shares)


@cache
def join() -> Cluster:
    """Use every local accelerator, and the machines that the backend's own variables name."""
    return _join_jax() if keras.backend.backend() == "jax" else _join_tensorflow()


def _join_tensorflow() -> Cluster:
    import tensorflow as tf

    class MultiWorker(tf.distribute.MultiWorkerMirroredStrategy):
        """Allows two reductions that Keras 3 asks for: a whole batch, and a scalar by axis."""

        def reduce(self, reduce_op: Any, value: Any, axis: int | None = None) -> Any:
            local = self.experimental_local_results(value)[0]
            if tf.nest.is_nested(value):
                return local
            return super().reduce(reduce_op, value, axis if local.shape.rank else None)

    if tf.distribute.cluster_resolver.TFConfigClusterResolver().cluster_spec():
        strategy = MultiWorker()
        resolver, devices = strategy.cluster_resolver, len(strategy.extended.worker_devices)
        chiefs = len(resolver.cluster_spec().as_dict().get("chief", ()))
        rank = resolver.task_id + chiefs * (resolver.task_type == "worker")
        return Cluster(rank, strategy.num_replicas_in_sync // devices, devices, strategy)
    local = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(local) == 1:
        return Cluster()
    return Cluster(devices=len(local), strategy=tf.distribute.MirroredStrategy(local))


def _join_jax() -> Cluster:
    import jax

    if "KERAS_DISTRIBUTION_JOB_ADDRESSES" in os.environ:
        keras.distribution.initialize()
    if jax.device_count() == 1:
        return Cluster()
    distribution = keras.distribution.DataParallel(auto_shard_dataset=False)
    place = jax.process_index(), jax.process_count(), jax.local_device_count()
    return Cluster(*place, distribution=distribution)
