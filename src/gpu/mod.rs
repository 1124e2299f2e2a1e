//! The operations on a GPU.

#![allow(dead_code)]
mod modules;

use crate::Result;
use crate::cuda::{Device, Stream};

pub(crate) trait Run {}
impl<O> Run for O {}

pub(crate) struct Gpu(Stream);

impl Gpu {
    pub fn new(_: Device, _: bool) -> Result<Self> {
        Err(crate::cuda::unavailable("the GPU engine is not built yet"))
    }
    pub fn stream(&self) -> &Stream {
        &self.0
    }
    pub fn cublas_version(&self) -> (u32, u32, u32) {
        unreachable!()
    }
    pub fn execute<O>(&self, _: &mut O) -> Result<()> {
        unreachable!()
    }
}
