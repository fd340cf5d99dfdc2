test('docs', find_program('python3'), args: files('test_docs.py'), suite: 'host', timeout: 120)
