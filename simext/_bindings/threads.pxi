# Lending a simext._base.threads.Threads to the core.

cdef class Task:
    cdef simext_task *function
    cdef void *work

    def __call__(self, int64_t number):
        with nogil:
            status = self.function(self.work, number)
        check(status)


cdef class Lender:
    """Holds an exception while the C frames between it and the caller unwind."""

    cdef object threads, error
    cdef simext_threads view

    def __cinit__(self, threads):
        self.threads = threads
        self.view = simext_threads(threads.count, run_lent, <void *>self)

    cdef int check(self, simext_status status, str name="") except -1:
        if self.error is not None:
            raise self.error
        return check(status, name)


cdef simext_status run_lent(
    void *context, simext_task *function, void *work, int64_t n_tasks, double seconds
) noexcept with gil:
    cdef Lender lender = <Lender>context
    cdef Task task
    try:
        task = Task()
        task.function, task.work = function, work
        lender.threads.run(task, n_tasks, seconds)
    except BaseException as error:
        lender.error = error
        return SIMEXT_CANCELLED
    return SIMEXT_OK
