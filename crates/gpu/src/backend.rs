//! What the backends' implementations of `Backend` have in common.

/// The methods of `Backend` that concern memory, for a type whose field `state` is a `State`.
#[macro_export]
macro_rules! memory_methods {
    () => {
        fn device(&self) -> &pointmill_core::DeviceInfo {
            self.state.pool.device.info()
        }

        fn upload(
            &self,
            view: &pointmill_core::View<'_>,
        ) -> pointmill_core::Result<pointmill_core::Buffer> {
            let copy = $crate::call::Call::new(&self.state).owned::<u8>(view)?;
            Ok(copy.shaped(view.dtype(), view.shape()))
        }

        fn gather(
            &self,
            job: &pointmill_core::GatherJob<'_>,
        ) -> pointmill_core::Result<pointmill_core::Buffer> {
            $crate::gather::checked(&$crate::call::Call::new(&self.state), job)
        }

        fn synchronize(&self) -> pointmill_core::Result<()> {
            self.state.pool.device.synchronize()
        }

        fn memory_use(&self) -> pointmill_core::MemoryUse {
            self.state.pool.usage()
        }

        fn set_memory_limit(&self, bytes: Option<u64>) {
            self.state.pool.set_limit(bytes);
        }

        fn refuse_allocation(&self, granted: Option<u64>) {
            self.state.pool.refuse_after(granted);
        }

        fn release_memory(&self) {
            self.state.pool.release();
        }
    };
}
