//! Fresh memory costs a fault for each page, which is a sixth of the time that a large file takes.

/// Below this size of input, clearing a huge page costs more than it saves.
const MIN_INPUT_BYTES: usize = 192 << 10;

/// Asks for huge pages under the start of the heap, if the input is large enough. It is only ever advice.
pub fn prepare_for(input_bytes: usize) {
    static PREPARED: std::sync::Once = std::sync::Once::new();
    if input_bytes >= MIN_INPUT_BYTES {
        PREPARED.call_once(use_huge_pages);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn use_huge_pages() {
    const PAGE_BYTES: usize = 2 << 20;
    /// A page counts whole once it is touched, so this bounds what is wasted.
    const HUGE_BYTES: usize = 5 * PAGE_BYTES;

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // SAFETY: these only tune the allocator, and the advice is about memory that we own at the time.
    unsafe {
        // Two threads share a heap, which is never given back.
        libc::mallopt(libc::M_ARENA_MAX, cores.div_ceil(2) as _);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * HUGE_BYTES as libc::c_int);
        let room = std::hint::black_box(libc::malloc(PAGE_BYTES + HUGE_BYTES));
        if !room.is_null() {
            let gap = room.align_offset(PAGE_BYTES);
            libc::madvise(room.add(gap), HUGE_BYTES, libc::MADV_HUGEPAGE);
            // Keeping the gap makes later allocations start at the first huge page.
            std::hint::black_box(libc::realloc(room, gap.max(1)));
        }
        libc::mallopt(libc::M_MMAP_THRESHOLD, PAGE_BYTES as _);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn use_huge_pages() {}
